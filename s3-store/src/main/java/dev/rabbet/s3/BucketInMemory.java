package dev.rabbet.s3;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_NO_CONTENT;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_PRECON_FAILED;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.SdkHttpResponse;

/** Answers the SDK's requests for small objects in place of a network, while a start-up cache is recorded. */
final class BucketInMemory implements SdkHttpClient {
    private final Map<String, byte[]> objects = new HashMap<>();

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
        return new ExecutableHttpRequest() {
            @Override
            public HttpExecuteResponse call() throws IOException {
                return answer(request);
            }

            @Override
            public void abort() {}
        };
    }

    private synchronized HttpExecuteResponse answer(HttpExecuteRequest whole) throws IOException {
        SdkHttpRequest request = whole.httpRequest();
        Optional<String> prefix = request.firstMatchingRawQueryParameter("prefix");
        if (prefix.isPresent()) {
            return xml(
                    HTTP_OK,
                    objects.keySet().stream()
                            .filter(key -> key.startsWith(prefix.get()))
                            .map(key -> "<Contents><Key>" + key + "</Key></Contents>")
                            .collect(Collectors.joining("", "<ListBucketResult>", "</ListBucketResult>")));
        }
        String key = request.encodedPath().substring(request.encodedPath().indexOf('/', 1) + 1);
        byte[] found = objects.get(key);
        if (request.method() == SdkHttpMethod.GET) {
            return found == null ? error(HTTP_NOT_FOUND, "NoSuchKey") : reply(HTTP_OK, found, found);
        }
        if (request.method() == SdkHttpMethod.DELETE) {
            objects.remove(key);
            return xml(HTTP_NO_CONTENT, "");
        }
        if (found != null
                && (request.firstMatchingHeader("If-None-Match").isPresent()
                        || !request.firstMatchingHeader("If-Match")
                                .map(tag(found)::equals)
                                .orElse(true))) {
            return error(HTTP_PRECON_FAILED, "PreconditionFailed");
        }
        byte[] content = content(whole);
        objects.put(key, content);
        return reply(HTTP_OK, content, new byte[0]);
    }

    /** A small body that is sent in chunks has only one, after a line with its size. */
    private static byte[] content(HttpExecuteRequest request) throws IOException {
        try (InputStream in = request.contentStreamProvider().orElseThrow().newStream()) {
            byte[] body = in.readAllBytes();
            int start = new String(body, StandardCharsets.ISO_8859_1).indexOf('\n') + 1;
            return request.httpRequest()
                    .firstMatchingHeader("x-amz-decoded-content-length")
                    .map(size -> Arrays.copyOfRange(body, start, start + Integer.parseInt(size)))
                    .orElse(body);
        }
    }

    private static String tag(byte[] object) {
        return "\"" + Arrays.hashCode(object) + "\"";
    }

    private static HttpExecuteResponse error(int status, String code) {
        return xml(status, "<Error><Code>" + code + "</Code></Error>");
    }

    private static HttpExecuteResponse xml(int status, String text) {
        return reply(status, new byte[0], text.getBytes(StandardCharsets.UTF_8));
    }

    private static HttpExecuteResponse reply(int status, byte[] object, byte[] body) {
        return HttpExecuteResponse.builder()
                .response(SdkHttpResponse.builder()
                        .statusCode(status)
                        .putHeader("ETag", tag(object))
                        .putHeader("Content-Length", Integer.toString(body.length))
                        .build())
                .responseBody(AbortableInputStream.create(new ByteArrayInputStream(body)))
                .build();
    }

    @Override
    public void close() {}
}
