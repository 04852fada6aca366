"""The program's entry point, also for `python -m snsfilter`."""

import gc
import signal
import sys


def main() -> None:
    # Imports and parsed files make many objects that all stay, so frequent collection is wasted.
    # These two commands keep all that they read until they end.
    gc.set_threshold(1_000_000 if sys.argv[1:2] in (["lint"], ["diff"]) else 50_000)
    # During the imports there is nothing to clean up, and Ctrl-C should print no traceback.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    from snsfilter.cli.main import run

    signal.signal(signal.SIGINT, on_interrupt)
    try:
        run()
    finally:
        gc.freeze()  # So is the collection on exit.


if __name__ == "__main__":
    main()
