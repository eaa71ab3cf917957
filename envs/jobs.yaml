# The environment of each job under `snakemake --sdm conda`, which copies this file elsewhere, so
# it can name no other. The versions are those of requirements.lock.
channels:
  - conda-forge
dependencies:
  - python >=3.11,<3.14
  - pip
  - pip:
      - gymnasium==1.4.0
      - jinja2==3.1.6
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - netcdf4==1.7.4
      - numba==0.68.1
      - numpy==2.4.6 ; python_full_version < '3.12'
      - numpy==2.5.5 ; python_full_version >= '3.12'
      - pandas==3.1.2
      - pillow==13.0.0
      - platformdirs==4.16.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - scipy==1.17.1 ; python_full_version < '3.12'
      - scipy==1.18.1 ; python_full_version >= '3.12'
      - seaborn==0.13.2
      - tqdm==4.70.2
      - xarray==2026.9.0 ; python_full_version < '3.12'
      - xarray==2026.12.0 ; python_full_version >= '3.12'
