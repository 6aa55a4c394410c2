"""Mode `semantic`: passages ranked by meaning. Only the worker imports `scoring`, `vectors` and `encoder`."""
