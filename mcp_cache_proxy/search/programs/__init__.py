"""The modes whose queries are programs. They run in the worker."""
