"""Starting an implementation, speaking the protocol to it, and being one."""
