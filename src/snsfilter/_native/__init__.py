"""The Cython engine: one extension, built from `engine.pyx` and the inline code in `*.pxd`."""
