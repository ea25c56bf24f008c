"""One training run on several processes, through `torch.distributed`."""
