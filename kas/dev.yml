# For development only: kas build out/kas.yml:out/ringmaster/kas/dev.yml
# Root logs in with no password, on the console and through any SSH server in the image.
header:
  version: 21

local_conf_header:
  dev: |
    EXTRA_IMAGE_FEATURES:append = " allow-empty-password allow-root-login empty-root-password"
