# postBuild installs the libraries, because it runs in the checkout.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
