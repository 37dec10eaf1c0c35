site:
  name: {{ grains['id'] }}
