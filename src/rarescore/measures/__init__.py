"""Small pure functions of counts. Each formula has its one home here."""
