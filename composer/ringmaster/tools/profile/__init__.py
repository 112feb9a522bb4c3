"""`ringmaster profile`: what programs use, beside what they are given."""
