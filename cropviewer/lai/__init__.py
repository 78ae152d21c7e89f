"""Leaf area index from LiDAR."""
