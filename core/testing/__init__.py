"""What a plugin's tests need: a temporary home, a scripted model and a clock that can be moved.

Put `pytest_plugins = ["core.testing.fixtures"]` in `conftest.py`.
"""
