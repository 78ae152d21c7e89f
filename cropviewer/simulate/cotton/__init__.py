"""A bushy row crop. By default it is cotton."""
