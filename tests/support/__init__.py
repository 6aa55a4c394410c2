"""What the tests share: a bare client, a scripted server, and generated payloads."""
