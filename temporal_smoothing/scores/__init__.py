"""Every form of classifier output, turned into one."""
