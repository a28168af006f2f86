struct store { void (*sync)(void); };
