"""What each rank runs. It needs only the variables of torchrun, so it can also be started by that."""
