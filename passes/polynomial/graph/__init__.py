"""Decides what a group of ring ops computes, limb by limb, and in which order. It builds no IR."""
