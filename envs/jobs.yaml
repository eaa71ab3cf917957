# The environment of each job under `snakemake --sdm conda`, which copies this file elsewhere, so
# it can name no other. The versions are those of requirements.lock.
channels:
  - conda-forge
dependencies:
  - python =3.15
  - pip
  - pip:
      - gymnasium==1.4.0
      - jinja2==3.1.6
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - netcdf4==1.7.4 ; sys_platform == 'darwin'
      - netcdf4==1.7.6 ; sys_platform != 'darwin'
      - numba==0.68.1
      - numpy==2.5.5
      - pandas==3.1.2
      - pillow==13.1.0
      - platformdirs==4.16.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - scipy==1.18.1
      - seaborn==0.13.2
      - tqdm==4.70.2
      - xarray==2026.12.0
