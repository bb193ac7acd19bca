"""The same as the `wick` command."""

from wick import main

if __name__ == "__main__":
    main()
