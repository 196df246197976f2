"""Fleets that live for months on a virtual clock, under the real decisions of a guard and its scans."""
