  # Set the secrets MAVEN_CENTRAL_USERNAME and MAVEN_CENTRAL_PASSWORD, which are a user token of the
  # Central Portal, and GPG_PRIVATE_KEY and GPG_PASSPHRASE. The upload waits in the portal until you publish it.
  maven:
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-latest
    environment: release
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
      - name: Sign
        env:
          KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          gpg --batch --import <<< "${KEY:?set the secret GPG_PRIVATE_KEY}"
          cd kotlin
          shopt -s globstar
          for file in **/*.jar **/*.pom; do
            gpg --batch --pinentry-mode loopback --passphrase-fd 0 --armor --detach-sign "$file" <<< "$PASSPHRASE"
          done
          jar --create --no-manifest --file ../bundle.zip ./*
      - name: Upload to Maven Central
        env:
          TOKEN: ${{ secrets.MAVEN_CENTRAL_USERNAME }}:${{ secrets.MAVEN_CENTRAL_PASSWORD }}
        run: |
          echo "Authorization: Bearer $(printf %s "$TOKEN" | base64 --wrap 0)" |
            curl --fail-with-body --silent --show-error --header @- --form bundle=@bundle.zip \
              https://central.sonatype.com/api/v1/publisher/upload
