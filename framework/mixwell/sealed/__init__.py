"""The seal of a local chain, and the data that it holds. Nothing here makes or searches one."""
