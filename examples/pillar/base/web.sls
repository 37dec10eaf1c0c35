site:
  workers: 4
  port: {{ 8080 + grains['id'][-1] | int }}
