"""Stands in for Chromium: takes the DevTools pipes as it does, answers one command, and ends."""

import json
import msvcrt
import os
import sys


def main():
    flag = next(word for word in sys.argv if word.startswith("--remote-debugging-io-pipes="))
    handles = map(int, flag.partition("=")[2].split(","))
    commands, replies = (msvcrt.open_osfhandle(handle, os.O_BINARY) for handle in handles)
    command = json.loads(os.read(commands, 4096).removesuffix(b"\0"))
    reply = {"id": command["id"], "result": {"asked": command["method"]}}
    os.write(replies, json.dumps(reply).encode() + b"\0")
