"""One verdict from several curators' signed audits."""
