import os

# Tests run side by side, so each keeps to one thread unless it asks for more.
os.environ.setdefault("OMP_NUM_THREADS", "1")
