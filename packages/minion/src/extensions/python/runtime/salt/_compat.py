import ipaddress  # Modules import it from here.
