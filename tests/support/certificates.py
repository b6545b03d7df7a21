"""Throwaway certificate authorities, made with the openssl command."""

import ctypes
import re
import ssl
import subprocess
import time

ELLIPTIC = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]


def bcrypt(password):
    library = ctypes.CDLL("libcrypt.so.1")
    library.crypt.restype = ctypes.c_char_p
    return library.crypt(password.encode(), b"$2y$04$" + b"abcdefghijklmnopqrstuu").decode()


class Certificate:
    """Written as NAME.crt and NAME.key. Without `names` it is an authority."""

    def __init__(self, folder, name, issuer=None, names=None, key=ELLIPTIC, days=2):
        self.file, self.key = folder / f"{name}.crt", folder / f"{name}.key"
        extensions = [f"basicConstraints=critical,CA:{'FALSE' if names else 'TRUE'}"]
        extensions += [f"subjectAltName={names}" if names else "keyUsage=critical,keyCertSign"]
        request = subprocess.run(
            ["openssl", "req", "-new", "-newkey", *key, "-noenc", "-keyout", self.key,
             "-subj", f"/CN={name}", *(word for one in extensions for word in ("-addext", one))],
            check=True, capture_output=True).stdout
        signer = ["-CA", issuer.file, "-CAkey", issuer.key] if issuer else ["-key", self.key]
        subprocess.run(["openssl", "x509", "-req", "-copy_extensions", "copy", "-days", str(days),
                        *signer, "-out", self.file], input=request, check=True, capture_output=True)

    def postdate(self):
        """Moves its start to 2040. That spoils the signature, which only a client looks at."""
        der = ssl.PEM_cert_to_DER_cert(self.file.read_text())
        der = re.sub(rb"(?<=\x30\x1e\x17\x0d)\d\d", b"40", der, count=1)
        self.file.write_text(ssl.DER_cert_to_PEM_cert(der))

    def expire_in(self, seconds):
        """Gives the time of its new end. This spoils the signature too."""
        end = time.time() + seconds
        stamp = time.strftime("%y%m%d%H%M%S", time.gmtime(end)).encode()
        der = ssl.PEM_cert_to_DER_cert(self.file.read_text())
        der = re.sub(rb"(?<=Z\x17\x0d)\d{12}", stamp, der, count=1)
        self.file.write_text(ssl.DER_cert_to_PEM_cert(der))
        return end

    def issue(self, name, names=None, **options):
        return Certificate(self.file.parent, name, self, names, **options)
