# @package _global_
# The profile `repo_smith` on 16 files of other repositories than its prompts were chosen on.
defaults:
  - repo_smith
  - _self_

profile: repo_smith_confirm
synthesis:
  repos:
    repositories:
      - {kind: sdist, pin: anytree==2.13.0}
      - {kind: sdist, pin: cleo==2.1.0}
      - {kind: sdist, pin: dnspython==2.9.2}
      - {kind: sdist, pin: graphql-core==3.3.2}
      - {kind: sdist, pin: marshmallow==4.4.0}
      - {kind: sdist, pin: pygorithm==1.0.4}
      - {kind: sdist, pin: python-benedict==0.40.1}
      - {kind: sdist, pin: python-stdnum==2.2}
      - {kind: sdist, pin: ldap3==2.9.1}
      - {kind: sdist, pin: openpyxl==3.1.5}
