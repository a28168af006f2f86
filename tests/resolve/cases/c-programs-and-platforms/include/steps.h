static inline void step(void) { REOPEN(); }
