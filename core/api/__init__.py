"""The parts that plugins are made of. They reach them through `core.module` and `core.channel`."""
