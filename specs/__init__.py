"""The example specs, installed as `auditgen.specs`. An editable install needs this file."""
