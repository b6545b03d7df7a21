"""Runs a program in a pseudo-terminal, and reads its screen with a terminal emulator."""

import errno
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte


class PseudoTerminal:
    """pyte emulates the Linux console, so that is the default TERM. A variable of None is unset."""

    def __init__(self, command, columns=150, lines=30, is_controlling=True, stderr=None, **env):
        self.master, slave = pty.openpty()
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.resize(columns, lines)
        self.first_modes = self.modes()
        env = {"PATH": os.environ["PATH"], "TERM": "linux", "LANG": "C.UTF-8", **env}
        self.process = subprocess.Popen(
            ["setsid", *["--ctty"] * is_controlling, *command], stdin=slave, stdout=slave,
            stderr=stderr or slave, env={name: text for name, text in env.items() if text})
        os.close(slave)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def modes(self):
        return termios.tcgetattr(self.master)

    def is_restored(self):
        return self.modes() == self.first_modes and not self.screen.cursor.hidden

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def press(self, keys):
        os.write(self.master, keys.encode())

    def lines(self):
        cells = self.screen.buffer
        return ["".join(cells[y][x].data for x in range(self.screen.columns)).rstrip()
                for y in range(self.screen.lines)]

    def text(self):
        return "\n".join(self.lines())

    def read(self, seconds):
        """False once the program has closed the terminal."""
        if select.select([self.master], [], [], seconds)[0]:
            try:
                chunk = os.read(self.master, 1 << 16)
            except OSError as error:
                assert error.errno == errno.EIO
                return False
            self.output += chunk
            self.stream.feed(chunk)
        return True

    def until(self, probe, seconds=60):
        """Reads until `probe` gives something true, and returns that."""
        deadline = time.monotonic() + seconds
        while not (result := probe()):
            assert self.read(0.02) and time.monotonic() < deadline, f"gave up at:\n{self.text()}"
        return result

    def until_shown(self, *texts):
        self.until(lambda: all(text in self.text() for text in texts))

    def until_ended(self, seconds=60):
        """Gives the exit status."""
        deadline = time.monotonic() + seconds
        while self.master is not None and self.read(0.1):
            assert time.monotonic() < deadline, f"still running at:\n{self.text()}"
        return self.process.wait(seconds)
