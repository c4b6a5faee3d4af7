"""What users' selectors take from the saved pages: the rows of RECORDS, and the fields of EXTRACT."""
