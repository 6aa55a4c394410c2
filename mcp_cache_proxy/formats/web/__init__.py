"""Pages and markup."""
