# For @modelcontextprotocol/server-filesystem. Reads pass; writes, and reads of the usual credential files, wait.
# Each tool is listed twice: by its name, and with the prefix that the gateway adds among several servers.
version: 1

tools:
  read_file: &read {risk: read, needs: [filesystem.read]}
  "*__read_file": *read
  read_text_file: *read
  "*__read_text_file": *read
  read_media_file: *read
  "*__read_media_file": *read
  read_multiple_files: *read
  "*__read_multiple_files": *read
  list_directory: *read
  "*__list_directory": *read
  list_directory_with_sizes: *read
  "*__list_directory_with_sizes": *read
  directory_tree: *read
  "*__directory_tree": *read
  search_files: *read
  "*__search_files": *read
  get_file_info: *read
  "*__get_file_info": *read
  list_allowed_directories: *read
  "*__list_allowed_directories": *read

  create_directory: &create_directory
    {risk: mutate, needs: [filesystem.write], summary: "Create the folder {path}"}
  "*__create_directory": *create_directory

  edit_file: &edit_file
    {risk: mutate, needs: [filesystem.write], summary: "Edit {path}"}
  "*__edit_file": *edit_file

  move_file: &move_file
    {risk: mutate, needs: [filesystem.write], summary: "Move {source} to {destination}"}
  "*__move_file": *move_file

  write_file: &write_file
    {risk: destructive, needs: [filesystem.write], summary: "Create or overwrite {path}"}
  "*__write_file": *write_file

rules:
  # These go by the name as written: they do not follow links. Give the server only the folders that it needs.
  - name: filesystem-credentials
    tools: &readers
      - read_file
      - "*__read_file"
      - read_text_file
      - "*__read_text_file"
      - read_media_file
      - "*__read_media_file"
      - read_multiple_files
      - "*__read_multiple_files"
    when: >-
      ((has(args.path) ? [args.path] : []) + (has(args.paths) ? args.paths : [])).exists(path,
        path.matches(r'(?i)(^|[/\\])\.(ssh|aws|gnupg|kube|netrc|npmrc|pypirc|git-credentials|env)([/\\.]|$)') ||
        path.matches(r'(?i)\.(pem|key|p12|pfx)[/\\.]*$'))
    effect: confirm
    reason: This file usually holds credentials, which the model would then have.
  - name: filesystem-sayso
    tools: *readers
    when: >-
      ((has(args.path) ? [args.path] : []) + (has(args.paths) ? args.paths : [])).exists(path,
        path.matches(r'(?is)(^|/)\.(config|local)/(.*/)?sayso(/|$)'))
    effect: deny
    reason: An agent may not read Sayso's tokens, keys or store.

examples:
  - {tool: read_text_file, args: {path: /work/notes.txt}, expect: allow}
  - {tool: docs__read_multiple_files, args: {paths: [/work/a.txt, /work/environment.md]}, expect: allow}
  - {tool: read_text_file, args: {path: /work/.env}, expect: confirm}
  - {tool: docs__read_multiple_files, args: {paths: [/work/a.txt, /home/ann/.ssh/id_ed25519]}, expect: confirm}
  - {tool: read_text_file, args: {path: ~/.config/sayso/login.json}, expect: deny}
  - {tool: read_media_file, args: {path: /home/ann/.local/state/./sayso/backups/1}, expect: deny}
  - {tool: read_text_file, args: {path: /home/ann/src/sayso/README.md}, expect: allow}
  - {tool: write_file, args: {path: /work/notes.txt, content: hello}, expect: confirm}
