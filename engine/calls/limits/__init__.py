"""How many calls each server will take, learnt as a run goes."""
