raise ImportError("torch is hidden; see sitecustomize.py")
