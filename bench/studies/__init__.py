"""The two case studies, which use Ringmaster only through its command line."""
