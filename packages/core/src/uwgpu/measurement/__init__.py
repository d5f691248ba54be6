"""Calibration, timing, sampling and scheduling: pure logic over a backend and a clock."""
