# Copy to .pre-commit-config.yaml. It needs cubfn on the PATH.
repos:
  - repo: local
    hooks:
      - id: cubfn
        name: cubfn
        entry: cubfn plan -o table # It fails if the verdict is blocked or incomplete.
        language: system
        always_run: true # A deletion matches no `files` pattern.
        pass_filenames: false # Checks follow references across files.
