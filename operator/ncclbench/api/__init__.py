"""The resources and the result, as pydantic models: the one source of the CRDs, validation and the field reference."""
