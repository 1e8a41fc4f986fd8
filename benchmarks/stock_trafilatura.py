"""What `meda extract` does for web pages, as a script on trafilatura.

Readers' comments are left out, as meda leaves them out. That is faster than trafilatura's default,
and scores higher on both collections.
"""

import json
import sys
from pathlib import Path

import trafilatura

if __name__ == "__main__":
    for path in sys.argv[1:]:
        text = trafilatura.extract(Path(path).read_bytes(), include_comments=False) or ""
        print(json.dumps({"path": path, "paragraphs": text.splitlines()}))
