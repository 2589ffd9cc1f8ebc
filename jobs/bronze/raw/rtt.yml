description: NHS England's monthly referral-to-treatment (RTT) full extract.
tables:
  extracts:
    files: rtt/**/*.zip
