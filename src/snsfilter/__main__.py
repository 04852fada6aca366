"""The program's entry point, also for `python -m snsfilter`."""

import signal


def main() -> None:
    # During the imports there is nothing to clean up, and Ctrl-C should print no traceback.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    from snsfilter.cli.main import run

    signal.signal(signal.SIGINT, on_interrupt)
    run()


if __name__ == "__main__":
    main()
