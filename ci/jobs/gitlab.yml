# Add to .gitlab-ci.yml. Set the CI/CD variable ANFCHECK_GIT_URL to your copy of anfcheck,
# such as https://HOST/PATH/anfcheck.git@COMMIT, and change the two lines marked YOURS.
anfcheck:
  image: python:3.12
  timeout: 30m
  parallel: 2
  script:
    - pip install "git+$ANFCHECK_GIT_URL"
    - make adapter # YOURS
    - anfcheck run --cmd ./adapter --require stack.answers --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" # YOURS
  artifacts:
    when: always
    paths: [anfcheck-out]
    reports:
      junit: anfcheck-out/junit.xml
