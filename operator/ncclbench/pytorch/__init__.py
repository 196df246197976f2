"""The program that measures through PyTorch, inside the user's own image.

It is delivered as one archive (launch/torch_program.py), and so may use only Python 3.9, its standard library, PyTorch
and the few modules of ours that the archive holds. Modules that import PyTorch are in `ranks`.
"""
