package dev.rabbet.s3;

import dev.rabbet.store.replica.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.regions.providers.AwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.SystemSettingsRegionProvider;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Opens a bucket with the SDK's usual settings and credentials. */
public final class S3Provider implements ObjectStore.Provider {
    /** Shorter than the SDK's own, so that a client soon goes on to another replica. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    @Override
    public ObjectStore open(String bucket, String prefix) throws IOException {
        Thread thread = Thread.currentThread();
        ClassLoader earlier = thread.getContextClassLoader();
        // The SDK finds its own parts through this.
        thread.setContextClassLoader(S3Provider.class.getClassLoader());
        try {
            S3ClientBuilder builder = S3Client.builder()
                    .httpClientBuilder(UrlConnectionHttpClient.builder().socketTimeout(PATIENCE));
            if (System.getenv("AWS_ENDPOINT_URL") != null || System.getenv("AWS_ENDPOINT_URL_S3") != null) {
                // Other stores seldom have a host name for each bucket, or a region.
                builder.forcePathStyle(true)
                        .region(new AwsRegionProviderChain(
                                        new SystemSettingsRegionProvider(),
                                        new AwsProfileRegionProvider(),
                                        () -> Region.US_EAST_1)
                                .getRegion());
            }
            return new S3ObjectStore(builder.build(), bucket, prefix);
        } catch (SdkException | IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        } finally {
            thread.setContextClassLoader(earlier);
        }
    }

    @Override
    public ObjectStore rehearsal() {
        // These come first among the SDK's sources of settings, so it asks no other for keys.
        System.setProperty("aws.accessKeyId", "none");
        System.setProperty("aws.secretAccessKey", "none");
        System.setProperty("aws.disableEc2Metadata", "true");
        // Only so that its classes are loaded.
        UrlConnectionHttpClient.builder().build().close();
        S3ClientBuilder builder = S3Client.builder()
                .httpClient(new BucketInMemory())
                .forcePathStyle(true)
                .region(Region.US_EAST_1);
        return new S3ObjectStore(builder.build(), "rehearsal", "");
    }
}
