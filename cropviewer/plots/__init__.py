"""From a survey and two clicks a plot to heights and cover."""
