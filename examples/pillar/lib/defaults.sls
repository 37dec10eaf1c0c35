site:
  domain: example.test
  workers: 1
