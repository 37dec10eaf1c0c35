# Environments merge in the order in which they are named, and the later one wins.
lib:
  '*':
    - defaults
base:
  '*':
    - site
  'G@role:web':
    - web
